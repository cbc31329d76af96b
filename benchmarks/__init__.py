"""`python -m benchmarks` times every feature, as docs/speed.md describes. The accuracy modules are run one by one."""
