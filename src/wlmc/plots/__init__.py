"""Plots of computed results. Each draws on the Axes that it is given, or on a new one."""

from wlmc.plots.diagrams import reliability, reliability_by_group
from wlmc.plots.faults import cell_heatmap, gaps
from wlmc.plots.sensitivity import sensitivity_curve

__all__ = ["cell_heatmap", "gaps", "reliability", "reliability_by_group", "sensitivity_curve"]
