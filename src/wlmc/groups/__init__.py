"""From a table of columns to groups of rows."""

from wlmc.groups.columns import EVERYONE
from wlmc.groups.family import Grouped, Groups
from wlmc.groups.members import Members
from wlmc.groups.membership import Membership

__all__ = ["EVERYONE", "Grouped", "Groups", "Members", "Membership"]
