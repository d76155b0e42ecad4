"""From a table of columns to groups of rows."""

from wlmc.groups.columns import EVERYONE
from wlmc.groups.family import Grouped, Groups, find_groups
from wlmc.groups.membership import Membership
from wlmc.groups.values import GroupWarning

__all__ = ["EVERYONE", "GroupWarning", "Grouped", "Groups", "Membership", "find_groups"]
