"""Plots of computed results. Each draws on the Axes that it is given, or on a new one."""

from wlmc.plots.audits import cell_heatmap, reliability, reliability_by_group, sensitivity_curve

__all__ = ["cell_heatmap", "reliability", "reliability_by_group", "sensitivity_curve"]
