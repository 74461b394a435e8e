// Stub coverage hooks for build scripts, which link instrumented crates but not libFuzzer.
#define IGNORE(hook) void __sanitizer_cov_##hook(void) {}

IGNORE(8bit_counters_init) IGNORE(pcs_init) IGNORE(trace_pc_indir) IGNORE(trace_switch)
IGNORE(trace_cmp1) IGNORE(trace_cmp2) IGNORE(trace_cmp4) IGNORE(trace_cmp8)
IGNORE(trace_const_cmp1) IGNORE(trace_const_cmp2) IGNORE(trace_const_cmp4) IGNORE(trace_const_cmp8)
