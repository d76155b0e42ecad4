"""The tables of the worked example: real people, whose diagnoses miss some of their diabetes.

The data are from the US National Health and Nutrition Examination Survey, 1999 to 2018, by the
CDC's National Center for Health Statistics. They are in the public domain, for statistical use
only. We take the respondents as the whole population, and so use none of the survey's weights.
"""

from wlmc.example.diabetes import laboratory, tables

__all__ = ["laboratory", "tables"]
