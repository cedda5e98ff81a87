# Each group's curves, fitted together.


rule joint_fits:
    """Fits one group."""
    input:
        plan=plan_of("joint"),
        earlier=datasets_before("joint"),
    output:
        temp("results/{study}/shards/joint/joint_fits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/joint/joint_fits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("joint")
    resources:
        **resources_of("joint"),
    shell:
        job("tasks {output:q}")


rule joint_scouts:
    """Walks the profile of one shared quantity, to place its grid."""
    input:
        plan=plan_of("joint"),
        fits=ancient("results/{study}/steps/joint/joint_fits.nc"),
    output:
        temp("results/{study}/shards/joint/joint_scouts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/joint/joint_scouts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("joint")
    resources:
        **resources_of("joint"),
    shell:
        job("tasks {output:q}")


rule joint_points:
    """Fits one grid point."""
    input:
        plan=plan_of("joint"),
        scouts=ancient("results/{study}/steps/joint/joint_scouts.nc"),
    output:
        temp("results/{study}/shards/joint/joint_points-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/joint/joint_points-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("joint")
    resources:
        **resources_of("joint"),
    shell:
        job("tasks {output:q}")


rule joint_limits:
    """Finds and checks one profile's limits."""
    input:
        plan=plan_of("joint"),
        points=ancient("results/{study}/steps/joint/joint_points.nc"),
    output:
        temp("results/{study}/shards/joint/joint_limits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/joint/joint_limits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("joint")
    resources:
        **resources_of("joint"),
    shell:
        job("tasks {output:q}")


rule joint_intervals:
    """Makes a curve's profiles agree on one estimate."""
    input:
        plan=plan_of("joint"),
        limits=ancient("results/{study}/steps/joint/joint_limits.nc"),
    output:
        temp("results/{study}/shards/joint/joint_intervals-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/joint/joint_intervals-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("joint")
    resources:
        **resources_of("joint"),
    shell:
        job("tasks {output:q}")


rule joint:
    input:
        results_of("joint"),
    localrule: True
