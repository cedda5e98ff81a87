# Contour tracing.


rule ridge_base:
    """Finds the transverse curve, and the best fit on it."""
    input:
        plan=plan_of("ridge"),
        earlier=datasets_before("ridge"),
    output:
        temp("results/{study}/shards/ridge/ridge_base-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/ridge/ridge_base-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("ridge")
    resources:
        **resources_of("ridge"),
    shell:
        job("tasks {output:q}")


rule ridge_scouts:
    """Walks the profile of one parameter on that curve, to place its grid."""
    input:
        plan=plan_of("ridge"),
        base=ancient("results/{study}/steps/ridge/ridge_base.nc"),
    output:
        temp("results/{study}/shards/ridge/ridge_scouts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/ridge/ridge_scouts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("ridge")
    resources:
        **resources_of("ridge"),
    shell:
        job("tasks {output:q}")


rule ridge_points:
    """Fits one grid point."""
    input:
        plan=plan_of("ridge"),
        scouts=ancient("results/{study}/steps/ridge/ridge_scouts.nc"),
    output:
        temp("results/{study}/shards/ridge/ridge_points-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/ridge/ridge_points-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("ridge")
    resources:
        **resources_of("ridge"),
    shell:
        job("tasks {output:q}")


rule ridge_limits:
    """Finds and checks one profile's limits."""
    input:
        plan=plan_of("ridge"),
        points=ancient("results/{study}/steps/ridge/ridge_points.nc"),
    output:
        temp("results/{study}/shards/ridge/ridge_limits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/ridge/ridge_limits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("ridge")
    resources:
        **resources_of("ridge"),
    shell:
        job("tasks {output:q}")


rule ridge_valley:
    """Traces the valley, from the gathered profiles."""
    input:
        plan=plan_of("ridge"),
        limits=ancient("results/{study}/steps/ridge/ridge_limits.nc"),
    output:
        temp("results/{study}/shards/ridge/ridge_valley-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/ridge/ridge_valley-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("ridge")
    resources:
        **resources_of("ridge"),
    shell:
        job("tasks {output:q}")


rule ridge:
    input:
        results_of("ridge"),
    localrule: True
