"""Regimes of supervision. This is the only package that knows one from another."""

from wlmc.supervision.base import Supervision
from wlmc.supervision.mixtures import UU, Contaminated
from wlmc.supervision.one_sample import Clean, Noisy, Pconf, Soft
from wlmc.supervision.pairwise import DU, SD, SU, Pcomp, Sconf
from wlmc.supervision.pieces import Likelihood, Parameters, Sampling, Weights
from wlmc.supervision.positive_unlabeled import PU
from wlmc.supervision.stratified import Stratified

__all__ = [
    "DU",
    "PU",
    "SD",
    "SU",
    "UU",
    "Clean",
    "Contaminated",
    "Likelihood",
    "Noisy",
    "Parameters",
    "Pcomp",
    "Pconf",
    "Sampling",
    "Sconf",
    "Soft",
    "Stratified",
    "Supervision",
    "Weights",
]
