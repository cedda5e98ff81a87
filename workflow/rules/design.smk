# Which experiment to do next.


rule design_candidates:
    """Chooses one curve's experiments."""
    input:
        plan=plan_of("design"),
        earlier=datasets_before("design"),
    output:
        temp("results/{study}/shards/design/design_candidates-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/design/design_candidates-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("design")
    resources:
        **resources_of("design"),
    shell:
        job("tasks {output:q}")


rule design_intervals:
    """Finds the intervals to expect from one experiment."""
    input:
        plan=plan_of("design"),
        candidates=ancient("results/{study}/steps/design/design_candidates.nc"),
    output:
        temp("results/{study}/shards/design/design_intervals-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/design/design_intervals-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("design")
    resources:
        **resources_of("design"),
    shell:
        job("tasks {output:q}")


rule design:
    input:
        results_of("design"),
    localrule: True
