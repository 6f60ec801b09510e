import pytest
from cluster import run

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}x]\n" for n in range(12))
PAST_A_LIMIT = {
    "MiB": "a: " + "x" * (33 << 20),
    "levels": "a: " + "[" * 100_000,
    "documents": "a: 1\n---\n" * 20_000,
    "values": "[" + "0," * 2_000_000 + "0]",
    "aliases expand": BOMB,
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(limit, tmp_path):
    (tmp_path / "big.yaml").write_text(PAST_A_LIMIT[limit])
    capped = ("prlimit", f"--data={256 << 20}", "kubectl-sparkops")
    refusal = run(*capped, "render", "-f", tmp_path / "big.yaml", code=1, timeout=30).stderr
    assert "big.yaml" in refusal and "limit" in refusal and limit in refusal
