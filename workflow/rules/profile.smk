# Profile likelihoods.


rule profile_scouts:
    """Walks the profile of one quantity, to place its grid."""
    input:
        plan=plan_of("profile"),
        earlier=datasets_before("profile"),
    output:
        temp("results/{study}/shards/profile/profile_scouts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/profile/profile_scouts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("profile")
    resources:
        **resources_of("profile"),
    shell:
        job("tasks {output:q}")


rule profile_points:
    """Fits one grid point."""
    input:
        plan=plan_of("profile"),
        scouts=ancient("results/{study}/steps/profile/profile_scouts.nc"),
    output:
        temp("results/{study}/shards/profile/profile_points-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/profile/profile_points-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("profile")
    resources:
        **resources_of("profile"),
    shell:
        job("tasks {output:q}")


rule profile_limits:
    """Finds and checks one profile's limits."""
    input:
        plan=plan_of("profile"),
        points=ancient("results/{study}/steps/profile/profile_points.nc"),
    output:
        temp("results/{study}/shards/profile/profile_limits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/profile/profile_limits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("profile")
    resources:
        **resources_of("profile"),
    shell:
        job("tasks {output:q}")


rule profile_intervals:
    """Makes a curve's profiles agree on one estimate."""
    input:
        plan=plan_of("profile"),
        limits=ancient("results/{study}/steps/profile/profile_limits.nc"),
    output:
        temp("results/{study}/shards/profile/profile_intervals-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/profile/profile_intervals-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("profile")
    resources:
        **resources_of("profile"),
    shell:
        job("tasks {output:q}")


rule profile:
    input:
        results_of("profile"),
    localrule: True
