# The summary, and the page that is made from it.


rule write_report:
    input:
        plan=plan_of("report"),
        earlier=datasets_before("report"),
    output:
        summary="results/{study}/summary.json",
        page=report("results/{study}/report.html", category="Reports", labels={"study": "{study}"}),
    log:
        "results/{study}/logs/report/report.log",
    conda:
        ENVIRONMENT
    threads: threads_of("report")
    resources:
        **resources_of("report"),
    shell:
        job("report")


rule report:
    input:
        results_of("report"),
    localrule: True
