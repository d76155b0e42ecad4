"""Regimes of supervision. This is the only package that knows one from another."""

from wlmc.supervision.annotators import Annotators
from wlmc.supervision.base import Supervision
from wlmc.supervision.gold import Gold
from wlmc.supervision.mixtures import UU, Contaminated
from wlmc.supervision.one_sample import Clean, Noisy, Pconf, Soft
from wlmc.supervision.pairwise import DU, SD, SU, Pcomp, Sconf
from wlmc.supervision.pieces import Kinds, Likelihood, Parameters, Probe, Sampling, Weights
from wlmc.supervision.positive_unlabeled import PU
from wlmc.supervision.stratified import Stratified

__all__ = [
    "DU",
    "PU",
    "SD",
    "SU",
    "UU",
    "Annotators",
    "Clean",
    "Contaminated",
    "Gold",
    "Kinds",
    "Likelihood",
    "Noisy",
    "Parameters",
    "Pcomp",
    "Pconf",
    "Probe",
    "Sampling",
    "Sconf",
    "Soft",
    "Stratified",
    "Supervision",
    "Weights",
]
