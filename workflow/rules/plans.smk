# A stage's plan is named by its key. So a new key redoes the stage, and all that follows it.


def plans_before(wildcards):
    """The earlier plans that are being put in force. For a forced stage, also a newer file."""
    study, stage = scheduled().studies[wildcards.study], wildcards.get("stage", "prepare")
    if stage not in study.restarted:
        return []
    plan = study.plan.stages[stage]
    earlier = [plan_file(study, one) for one in plan.upstream if one in study.restarted]
    if (study.folder / plan.file).exists():
        forced = run_folder() / f"{wildcards.study}.{stage}.forced"
        later = max(time.time(), (study.folder / plan.file).stat().st_mtime + 1e-3)
        if not forced.exists():
            forced.touch()
            os.utime(forced, (later, later))
        return [*earlier, str(forced)]
    return earlier


rule plan:
    """Moves the results that a stage's new plan outdates to previous/, and writes the plan."""
    input:
        plans_before,
    output:
        "results/{study}/plan/{stage}-{key}.json",
    log:
        "results/{study}/logs/{stage}-{key}.log",
    wildcard_constraints:
        stage="|".join(STAGES[1:]),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("plan {wildcards.stage}")
