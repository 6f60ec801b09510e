"""Runs docs/tutorial.md as a reader would, in a namespace with the real operator."""

import os
import re

from cluster import LAB, LAB_SPARK_CONF, ROOT, run

LAB_IMAGES = {"apache/spark:4.1.0": "lab.test/spark:a", "apache/spark:4.1.1": "lab.test/spark:b"}


def test_the_tutorial_prints_what_it_says(space, tmp_path):
    ns = space("spark26")
    page = (ROOT / "docs/tutorial.md").read_text()
    for image, ours in LAB_IMAGES.items():
        page = page.replace(image, ours)
    settings = "".join(f'    {key}: "{value}"\n' for key, value in LAB_SPARK_CONF.items())
    page = page.replace("  sparkConf:\n", "  sparkConf:\n" + settings)
    (tmp_path / "config").write_text(run("kubectl", "config", "view", "--raw", "--flatten").stdout)
    env = {"KUBECONFIG": str(tmp_path / "config"), "PATH": f"{LAB}/spark/bin:{os.environ['PATH']}"}
    run("kubectl", "config", "set-context", "--current", "--namespace", ns.name, env=env)

    blocks = re.findall(r"```(sh|text)\n(.*?)```", page, re.DOTALL)
    assert len(blocks) > 8
    printed = ""
    for language, block in blocks:
        if language == "sh":
            done = run("sh", "-ec", block, env=env, cwd=tmp_path, code=1 if "sparkops diff" in block else 0)
            printed = done.stderr + done.stdout
            continue
        for line in block.splitlines():
            assert re.search(".*".join(re.escape(word) for word in line.replace("…", " ").split()), printed), line
