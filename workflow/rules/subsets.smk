# Subset profiling.


rule subset_search:
    """Finds a curve's nearly full rank subsets."""
    input:
        plan=plan_of("subsets"),
        earlier=datasets_before("subsets"),
    output:
        temp("results/{study}/shards/subsets/subset_search-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/subsets/subset_search-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("subsets")
    resources:
        **resources_of("subsets"),
    shell:
        job("tasks {output:q}")


rule subset_scouts:
    """Walks the profile of one subset, to place its grid."""
    input:
        plan=plan_of("subsets"),
        search=ancient("results/{study}/steps/subsets/subset_search.nc"),
    output:
        temp("results/{study}/shards/subsets/subset_scouts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/subsets/subset_scouts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("subsets")
    resources:
        **resources_of("subsets"),
    shell:
        job("tasks {output:q}")


rule subset_points:
    """Fits one grid point."""
    input:
        plan=plan_of("subsets"),
        scouts=ancient("results/{study}/steps/subsets/subset_scouts.nc"),
    output:
        temp("results/{study}/shards/subsets/subset_points-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/subsets/subset_points-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("subsets")
    resources:
        **resources_of("subsets"),
    shell:
        job("tasks {output:q}")


rule subset_curves:
    """Relates each pair of parameters, from the gathered profiles."""
    input:
        plan=plan_of("subsets"),
        points=ancient("results/{study}/steps/subsets/subset_points.nc"),
    output:
        temp("results/{study}/shards/subsets/subset_curves-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/subsets/subset_curves-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("subsets")
    resources:
        **resources_of("subsets"),
    shell:
        job("tasks {output:q}")


rule subsets:
    input:
        results_of("subsets"),
    localrule: True
