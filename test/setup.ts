import fc from 'fast-check';

// Property tests are seeded, so a failure repeats. FAST_CHECK_SEED explores other cases.
fc.configureGlobal({ seed: Number(process.env.FAST_CHECK_SEED ?? 1) });
