"""Times one evaluation of UMDA's fitness against `cross_val_score` on a plain SVC.

Both get the same scaled inputs of Chen's columns and the same folds, on one core. The chromosomes
are evenly spaced through a real search. Exits with 1 if an accuracy differs.
"""

import argparse
import sys
import time

import numpy as np
from sapannot_plugins.common.papers import CHEN
from sapannot_plugins.svm import tuning
from sapannot_plugins.svm.inputs import STEPS
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from sapannot import Pack, Registry, read_labels, shared_file, umda
from sapannot.learn.train import fit_features


def plain_fitness(problem, bits):
    mask, cost, gamma = tuning.decode(bits)
    inputs, folds = problem.inputs[:, mask[problem.column]] / STEPS, PredefinedSplit(problem.folds)
    scores = cross_val_score(SVC(C=cost, gamma=gamma), inputs, problem.labels, cv=folds)
    return np.average(scores, weights=np.bincount(problem.folds))


def searched_chromosomes(table, count):
    problem, asked = tuning.Problem.sampled(table, tuning.UMDA_ROWS), []

    def fitness(bits):
        asked.append(bits)
        return problem.fitness(bits)

    length = len(table.columns) + 2 * tuning.PARAMETER_BITS
    umda(fitness, length, population=tuning.POPULATION, generations=tuning.GENERATIONS)
    return [asked[len(asked) * (2 * at + 1) // (2 * count)] for at in range(count)]


def timed(fitness, *arguments):
    start = time.process_time()
    return fitness(*arguments), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--chromosomes", type=int, default=10)
    options, random = parser.parse_args(), np.random.default_rng(0)
    data = read_labels(Pack(), [shared_file("humsavar.tsv.gz")])
    data = data.take(random.permutation(len(data.labels))[: options.rows])
    table = fit_features(Registry(), CHEN, data, np.ones(len(data.labels), bool), 0)[1]
    problem, totals, same = tuning.Problem.sampled(table, options.rows), np.zeros(2), True
    chromosomes = searched_chromosomes(table, options.chromosomes)
    print("columns\tlog2_C\tlog2_gamma\taccuracy\tplain_accuracy\tseconds\tplain_seconds")
    for bits in chromosomes:
        mask, *parameters = tuning.decode(bits)
        accuracies, seconds = zip(
            timed(problem.fitness, bits), timed(plain_fitness, problem, bits), strict=True
        )
        totals, same = totals + seconds, same and np.isclose(*accuracies)
        figures = (*np.log2(parameters), *accuracies, *seconds)
        print(mask.sum(), *(f"{figure:.4f}" for figure in figures), sep="\t", flush=True)
    ours, plain = totals / options.chromosomes
    print(f"mean {ours:.2f} s against {plain:.2f} s: {plain / ours:.1f} times as fast")
    return 0 if same else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
