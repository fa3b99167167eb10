"""The tables and working arrays of the map from the sampler's position to the parameter vector."""

from sociallearn.support.arrays import Bools, Floats, Records, record_type
from sociallearn.support.jit import Address
from sociallearn.support.structs import Struct

NORMAL, STUDENT, EXPONENTIAL, FLAT = range(4)

# Unless it says otherwise, a whole number is a place in the parameter vector.
SCALAR = record_type("element form", "location scale df")
SHIFT = record_type("element other", "times")  # `times` the other is taken off the element
MONOTONIC = record_type("first steps", "concentration")
# Varying terms that are correlated. They are `terms` rows of `Centring.terms` from `first_term` on.
BLOCK = record_type("first_term terms first_sd first_pair levels", "eta df")  # df is 0 if normal
# A varying term. The `earlier` ones of its grouping come just before it, and it has a coupling to
# each of them for each level, from `first_coupling` on.
TERM = record_type("sd first centred earlier first_coupling")
ANCHOR = record_type("first levels effect first_weight")


class Priors(Struct):
    scalars: Records
    shifts: Records  # in order
    blocks: Records
    monotonic_terms: Records
    processes: Records
    distances: Floats  # squared, between the levels of each process in turn


class Centring(Struct):
    """Partial centring. The log-likelihood of a level's total x = effect + anchor is taken to be
    (pull − Σ coupling·earlier totals)·x − precision·x²/2.

    An anchor is the weighted sum of the population effects that the data cannot tell from the
    level's effect.
    """

    terms: Records  # block by block, in the order of the rows of each Cholesky factor
    precision: Floats  # laid out as the parameter vector
    pull: Floats
    coupling: Floats
    anchors: Records
    weights: Floats


class Scratch(Struct):
    """What the way forwards leaves, laid out as the parameter vector unless a shape is given."""

    values: Floats  # the parameter vector
    adjoint: Floats  # gathers the gradient with respect to it
    z: Floats
    level_prior: Floats  # the log prior of each level's z, at one of the terms of each block
    total: Floats
    by_total: Floats
    lean: Floats
    width: Floats
    cholesky: Floats  # (terms, largest block)
    partial: Floats  # the same shape: the partial correlations
    left: Floats  # the same shape: what was left of the length of a row before each entry


class Transform(Struct):
    """For one thread."""

    priors: Priors
    centring: Centring
    scratch: Scratch
    held: Bools  # the terms that are left as the scratch has them, and get no gradient
    constrain_population: Address = 0
    constrain_varying: Address = 0
    process_prior: Address = 0
