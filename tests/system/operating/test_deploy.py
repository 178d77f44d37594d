"""What can be checked of deploy/ without a container engine or a cluster."""

import ast
import os
import re
import shutil
import subprocess

import kubernetes_validate
import pytest
import yaml

from dfo_runner.cli.registry import DEFAULT_MIGRATIONS
from dfo_runner.settings import Settings
from dfo_runner.settings.sections import SECTIONS, all_options
from dfo_sandbox.arm import FIRM_LEI
from tests.commands import every_command
from tests.snippets import ROOT

DEPLOY = ROOT / "deploy"
MANIFESTS = [each for file in sorted(DEPLOY.glob("kubernetes/*.yaml")) for each in yaml.safe_load_all(file.read_text())]
CONFIG_MAPS = {each["metadata"]["name"]: each["data"] for each in MANIFESTS if each["kind"] == "ConfigMap"}
WORKLOADS = [each for each in MANIFESTS if each["kind"] != "ConfigMap"]
LEFT_BLANK = {
    "DFO_ICE_TIMEZONE": "UTC",
    "DFO_REGULATORY_LEI": FIRM_LEI,
    "DFO_REGULATORY_COUNTRY": "GB",
    "DFO_TREASURY_START": "2025-09-01",
}
RULE_FILES = sorted(DEPLOY.glob("alerts/*.yaml"))
MANUAL = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md"))


def name_of(manifest):
    return manifest["metadata"].get("name") or manifest["metadata"]["generateName"]


def pod_of(workload):
    return workload["spec"].get("jobTemplate", workload)["spec"]["template"]["spec"]


def rules_of(file):
    return [rule for group in yaml.safe_load(file.read_text())["groups"] for rule in group["rules"]]


@pytest.fixture(scope="module")
def metrics():
    """The name in every call that makes a reading."""
    calls = r"\b(?:reading|own)\(\s*\"(dfo_\w+)\""
    return {name for file in ROOT.glob("src/**/*.py") for name in re.findall(calls, file.read_text(encoding="utf-8"))}


@pytest.mark.parametrize("manifest", MANIFESTS, ids=name_of)
def test_a_manifest_fits_the_schema_of_kubernetes(manifest):
    named = manifest | {"metadata": manifest["metadata"] | {"name": name_of(manifest)}}
    assert kubernetes_validate.validate(named, "1.33", strict=True) == "1.33"


@pytest.mark.parametrize("workload", WORKLOADS, ids=name_of)
def test_a_workload_runs_a_real_command_with_real_settings(workload, tmp_path):
    pod = pod_of(workload)
    [container] = pod["containers"]
    words = container["args"]
    name = max((each for each in every_command() if words[: len(each.split())] == each.split()), key=len)
    every_command()[name].make_context(name, words[len(name.split()) :])
    variables = {}
    for source in container["envFrom"]:
        variables |= CONFIG_MAPS[source["configMapRef"]["name"]]
    [mount], [volume] = container["volumeMounts"], pod["volumes"]
    for item in volume["secret"]["items"]:
        is_address = item["path"] in ("arm-url", "reference-url")
        (tmp_path / item["path"]).write_text("https://example.com" if is_address else "s3cret")
    variables |= {each["name"]: each["value"].replace(mount["mountPath"], str(tmp_path)) for each in container["env"]}
    settings = Settings(variables | {name: LEFT_BLANK[name] for name, text in variables.items() if not text})
    options = {each.variable + suffix: each for each in all_options() for suffix in ("", "_FILE")}
    given = [options[variable] for variable in variables]
    for option in given:
        settings.value(option.section.kind, option.field.name)
    for section in SECTIONS:
        if any(option.section is section and not option.field.repr for option in given):
            settings.section(section.kind)
    if workload["kind"] == "Deployment":
        assert [port["containerPort"] for port in container["ports"]] == [int(variables["DFO_MONITOR_PORT"])]
        assert [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("liveness", "readiness")] == [
            "/livez",
            "/readyz",
        ]


@pytest.mark.parametrize("workload", WORKLOADS, ids=name_of)
def test_a_workload_has_no_privilege_and_takes_secrets_as_files(workload):
    pod = pod_of(workload)
    [container] = pod["containers"]
    assert pod["securityContext"]["runAsNonRoot"] and container["securityContext"]["readOnlyRootFilesystem"]
    secrets = {option.variable for option in all_options() if not option.field.repr}
    assert secrets.isdisjoint({each["name"] for each in container["env"]}.union(*CONFIG_MAPS.values()))


def test_the_job_migrates_what_the_translator_needs_as_well_as_the_default():
    arguments = {name_of(each): pod_of(each)["containers"][0]["args"] for each in WORKLOADS}
    assert arguments["dfo-translate"] == ["translate"]
    assert {*DEFAULT_MIGRATIONS, "trades"} <= set(arguments["dfo-migrate-"])


def test_the_image_copies_what_exists_and_runs_a_real_command_as_a_user():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    copied = [name for line in re.findall(r"^COPY (?!--)(.*) \S+$", dockerfile, re.MULTILINE) for name in line.split()]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert copied and all((ROOT / name).exists() and f"!{name}" in allowed for name in copied)
    assert set(re.findall(r"DFO_\w+", dockerfile)) <= {option.variable for option in all_options()}
    assert ast.literal_eval(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1])[0] in every_command()
    assert re.search(r"^USER [1-9]", dockerfile, re.MULTILINE)


@pytest.mark.parametrize("file", RULE_FILES, ids=lambda file: file.stem)
def test_rules_use_real_metrics_and_are_in_the_manual(file, metrics):
    for rule in rules_of(file):
        assert set() < set(re.findall(r"\bdfo_\w+", rule["expr"])) <= metrics
        assert f"`{rule['alert']}`" in MANUAL


def test_the_manual_has_every_metric(metrics):
    assert [name for name in metrics if f"`{name}" not in MANUAL] == []


@pytest.mark.parametrize("file", RULE_FILES, ids=lambda file: file.stem)
def test_every_rule_fires_under_promtool(file):
    if not shutil.which("promtool") and os.environ.get("DFO_TEST_REQUIRE_SERVICES") != "1":
        pytest.skip("promtool is not installed. Debian's package prometheus has it.")
    tests = file.parent / "tests" / file.name
    done = subprocess.run(["promtool", "test", "rules", tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    cases = [case for test in yaml.safe_load(tests.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} == {rule["alert"] for rule in rules_of(file)}
