"""Every timed call. Its parameters are attributes of `Inputs`; a name's first word is the public name."""

import io
import subprocess
import sys

import gt_backbone as gb

SURROGATES = 50


def command(*words):
    done = subprocess.run([sys.executable, "-m", "gt_backbone", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def rendered(_axes):
    """matplotlib does most of its work when a figure is saved."""
    from matplotlib import pyplot

    pyplot.savefig(io.BytesIO(), format="png")
    pyplot.close("all")


def backbone_by(sampler):
    return lambda two_mode: gb.geometric_backbone(two_mode, n_surrogates=SURROGATES, sampler=sampler, rng=1)


CALLS = {
    "datasets.languages": lambda: gb.datasets.languages(),
    "datasets.southern_women": lambda: gb.datasets.southern_women(),
    "load_bipartite": lambda two_mode_file: gb.load_bipartite(two_mode_file),
    "load_unipartite": lambda one_mode_file: gb.load_unipartite(one_mode_file),
    "load_features": lambda two_mode_file: gb.load_features(two_mode_file),
    "load_labels": lambda labels_file: gb.load_labels(labels_file),
    "bipartite_graph": lambda matrix: gb.bipartite_graph(matrix),
    "unipartite_graph": lambda one_mode_pairs: gb.unipartite_graph(one_mode_pairs),
    "save_graph": lambda stored_backbone, folder: gb.save_graph(stored_backbone, folder / "saved.graphml"),
    "incidence_frame": lambda two_mode: gb.incidence_frame(two_mode),
    "drop_leaves": lambda two_mode: gb.drop_leaves(two_mode),
    "bipartite_clustering": lambda two_mode: gb.bipartite_clustering(two_mode),
    "cm_surrogates (5)": lambda two_mode: [s.num_edges() for s in gb.cm_surrogates(two_mode, 5, rng=1)],
    "geometric_backbone": backbone_by("graph-tool"),
    "geometric_backbone (numba)": backbone_by("numba"),
    "residual_backbone": lambda two_mode: gb.residual_backbone(two_mode, rng=1),
    "residual_backbone (counts)": lambda counts: gb.residual_backbone(counts, weight="weight", rng=1),
    "projection_backbone (100)": lambda two_mode: gb.projection_backbone(two_mode, n_surrogates=100, rng=1).to_graph(),
    "disparity_backbone": lambda counts: gb.disparity_backbone(counts).to_graph(),
    "plot.link_backbone": lambda counts: rendered(gb.plot.link_backbone(gb.disparity_backbone(counts))),
    "Backbone (at, view, to_frame)": lambda backbone: (backbone.at(0.1, "fdr").view(), backbone.to_frame()),
    "Backbone (from_graph, store)": lambda stored_backbone: gb.Backbone.from_graph(stored_backbone).store(),
    "BackboneSelector (numba)": lambda matrix: gb.BackboneSelector(
        n_surrogates=SURROGATES, sampler="numba", random_state=1
    ).fit_transform(matrix),
    "percolation (100 runs)": lambda backbone: gb.percolation(backbone, n_runs=100, rng=1),
    "generate_sd": lambda n: gb.generate_sd(n, mean_degree=10, rng=1),
    "generate_directed_sd": lambda n: gb.generate_directed_sd(n, reciprocity=0.5, mean_degree=5, rng=1),
    "generate_bipartite_sd": lambda n: gb.generate_bipartite_sd(n // 2, n // 2, mean_degree=10, rng=1),
    "generate_bipartite_scm": lambda n: gb.generate_bipartite_scm(n // 2, n // 2, mean_degree=10, rng=1),
    "generate_mixture": lambda links: gb.generate_mixture(links // 16, links // 32, links // 32, rng=1),
    "generate_counts": lambda links: gb.generate_counts(links // 100, 50, 50, visits=3 * links, rng=1),
    "Embedding (from_coordinates)": lambda one_mode: gb.Embedding.from_coordinates(one_mode),
    "Embedding (predict_links)": lambda planted: planted.predict_links(100),
    "Embedding (predict_links, for each source)": lambda planted: planted.predict_links(10, per_source=True),
    "Embedding (nearest)": lambda planted: planted.nearest(0),
    "Embedding (aligned)": lambda planted, fitted: fitted.aligned(planted),
    "Embedding (sample)": lambda planted: planted.sample(1),
    "Embedding (probability, distance, coordinates, layout)": lambda planted, one_mode_pairs: (
        planted.probability(*one_mode_pairs.T),
        planted.distance(*one_mode_pairs.T),
        planted.coordinates(),
        planted.layout(),
    ),
    "Embedding (from_graph, store)": lambda stored_embedding: gb.Embedding.from_graph(stored_embedding).store(),
    "Embedding (from_mercator, to_mercator)": lambda mercator_file, one_mode: gb.Embedding.from_mercator(
        mercator_file, one_mode
    ).to_mercator(mercator_file.with_stem("copy")),
    "evaluate.accuracy_table": lambda planted, labels: gb.evaluate.accuracy_table({"a": planted}, {"b": labels}, rng=1),
    "evaluate.alignment": lambda planted, fitted: gb.evaluate.alignment(planted, fitted),
    "evaluate.community_concentration": lambda planted, labels: gb.evaluate.community_concentration(
        planted, labels, rng=1
    ),
    "evaluate.f_score": lambda benchmark_backbone: gb.evaluate.f_score(benchmark_backbone),
    "evaluate.f_score_curve": lambda benchmark_backbone: gb.evaluate.f_score_curve(benchmark_backbone),
    "evaluate.feature_correlation": lambda one_mode, features: gb.evaluate.feature_correlation(one_mode, features),
    "evaluate.feature_labels (of a map)": lambda planted: gb.evaluate.feature_labels(planted, rng=1),
    "evaluate.greedy_routing": lambda planted: gb.evaluate.greedy_routing(planted, rng=1),
    "evaluate.link_prediction_curve (of a map)": lambda planted: gb.evaluate.link_prediction_curve(
        planted, scheme="complete", fractions=(0.1, 0.2), rng=1
    ),
    "evaluate.map_labels": lambda planted: gb.evaluate.map_labels(planted, rng=1),
    "evaluate.reconstruction": lambda planted: gb.evaluate.reconstruction(planted, rng=1),
    "evaluate.nmi_zscore": lambda labels: gb.evaluate.nmi_zscore(labels, labels // 2, rng=1),
    "evaluate.node_classification": lambda planted, labels: gb.evaluate.node_classification(planted, labels, rng=1),
    "evaluate.topology_labels": lambda two_mode: gb.evaluate.topology_labels(two_mode, rng=1),
    "evaluate.validation (10 surrogates)": lambda planted: gb.evaluate.validation(planted, n_surrogates=10, rng=1),
    "plot.accuracy": lambda accuracies: rendered(gb.plot.accuracy(accuracies)),
    "plot.backbone": lambda backbone: rendered(gb.plot.backbone(backbone)),
    "plot.embedding": lambda planted, labels: rendered(gb.plot.embedding(planted, color=labels)),
    "plot.interactive": lambda planted, labels: gb.plot.interactive(planted, color=labels).to_html(),
    "plot.f_score": lambda benchmark_backbone: rendered(gb.plot.f_score(benchmark_backbone)),
    "plot.history": lambda fitted: rendered(gb.plot.history(fitted)),
    "plot.percolation": lambda percolation: rendered(gb.plot.percolation(percolation)),
    "plot.precision": lambda precisions: rendered(gb.plot.precision(precisions)),
    "plot.validation": lambda validation: rendered(gb.plot.validation(validation)),
}

# Calls that fit a model, and commands, which pay for a new process: these take smaller inputs.
HEAVY_CALLS = {
    "infer_beta": lambda one_mode: gb.infer_beta(one_mode, rng=1),
    "infer_beta_bipartite": lambda two_mode: gb.infer_beta_bipartite(two_mode, rng=1),
    "embed": lambda one_mode: gb.embed(one_mode, rng=1),
    "embed (8 maps, vectors)": lambda one_mode: gb.embed(one_mode, n_maps=8, rng=1).vectors(),
    "embed (features)": lambda one_mode, features: gb.embed(one_mode, features, rng=1),
    "embed_bipartite": lambda two_mode: gb.embed_bipartite(two_mode, rng=1),
    "infer_dim": lambda two_mode: gb.infer_dim(two_mode, rng=1),
    "plot.dimension": lambda dimension: rendered(gb.plot.dimension(dimension)),
    "fit_link_predictor": lambda two_mode: gb.fit_link_predictor(two_mode, rng=1).predict_links(100),
    "embed (directed)": lambda n: gb.embed(gb.generate_directed_sd(n, mean_degree=5, rng=1), directed=True, rng=1),
    "fit_mixture": lambda benchmark_backbone: gb.fit_mixture(benchmark_backbone, rng=1),
    "plot.mixture": lambda mixture: rendered(gb.plot.mixture(mixture)),
    "evaluate.link_prediction": lambda one_mode: gb.evaluate.link_prediction(one_mode, rng=1),
    "gt-backbone filter": lambda two_mode_file: command(
        "filter", two_mode_file, "--n-surrogates", SURROGATES, "--seed", 1
    ),
    "gt-backbone filter --method residual": lambda two_mode_file: command(
        "filter", two_mode_file, "--method", "residual", "--seed", 1
    ),
    "gt-backbone project": lambda two_mode_file: command("project", two_mode_file, "--n-surrogates", 100, "--seed", 1),
    "gt-backbone embed --dim auto": lambda one_mode_file: command("embed", one_mode_file, "--dim", "auto", "--seed", 1),
    "gt-backbone predict-links (of a network)": lambda one_mode_file: command(
        "predict-links", one_mode_file, "--seed", 1
    ),
    "gt-backbone percolate": lambda two_mode_file: command(
        "percolate", two_mode_file, "--n-surrogates", SURROGATES, "--n-runs", 100, "--seed", 1
    ),
    "gt-backbone embed": lambda one_mode_file: command("embed", one_mode_file, "--seed", 1),
    "gt-backbone predict-links": lambda embedding_file: command("predict-links", embedding_file),
    "gt-backbone generate": lambda n, folder: command(
        "generate", "sd", "-n", n, "--beta", 4, "--mean-degree", 10, "--seed", 1, "-o", folder / "generated.csv"
    ),
}

CASES = CALLS | HEAVY_CALLS


def untimed():
    """Public functions that no case names. The classes of results are timed through what returns them."""
    public = {
        prefix + name
        for prefix, module in (("", gb), ("datasets.", gb.datasets), ("evaluate.", gb.evaluate), ("plot.", gb.plot))
        for name in module.__all__
        if name.islower() and name not in ("datasets", "evaluate", "plot")
    }
    return sorted(public - {name.split()[0] for name in CASES})
