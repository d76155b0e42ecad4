from wlmc.report.page import write_report as write_report
