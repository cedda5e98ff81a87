# Identifiable combinations, as formulas with intervals.


rule combination_formulas:
    """Searches for a curve's formulas."""
    input:
        plan=plan_of("combinations"),
        earlier=datasets_before("combinations"),
    output:
        temp("results/{study}/shards/combinations/combination_formulas-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/combinations/combination_formulas-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("combinations")
    resources:
        **resources_of("combinations"),
    shell:
        job("tasks {output:q}")


rule combination_scouts:
    """Walks the profile of one combination, to place its grid."""
    input:
        plan=plan_of("combinations"),
        formulas=ancient("results/{study}/steps/combinations/combination_formulas.nc"),
    output:
        temp("results/{study}/shards/combinations/combination_scouts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/combinations/combination_scouts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("combinations")
    resources:
        **resources_of("combinations"),
    shell:
        job("tasks {output:q}")


rule combination_points:
    """Fits one grid point."""
    input:
        plan=plan_of("combinations"),
        scouts=ancient("results/{study}/steps/combinations/combination_scouts.nc"),
    output:
        temp("results/{study}/shards/combinations/combination_points-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/combinations/combination_points-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("combinations")
    resources:
        **resources_of("combinations"),
    shell:
        job("tasks {output:q}")


rule combination_limits:
    """Finds and checks one profile's limits."""
    input:
        plan=plan_of("combinations"),
        points=ancient("results/{study}/steps/combinations/combination_points.nc"),
    output:
        temp("results/{study}/shards/combinations/combination_limits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/combinations/combination_limits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("combinations")
    resources:
        **resources_of("combinations"),
    shell:
        job("tasks {output:q}")


rule combination_table:
    """Sets the formulas beside their intervals."""
    input:
        plan=plan_of("combinations"),
        limits=ancient("results/{study}/steps/combinations/combination_limits.nc"),
    output:
        temp("results/{study}/shards/combinations/combination_table-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/combinations/combination_table-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("combinations")
    resources:
        **resources_of("combinations"),
    shell:
        job("tasks {output:q}")


rule combinations:
    input:
        results_of("combinations"),
    localrule: True
