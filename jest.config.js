export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // The default leaves a core idle, which on two cores is half of them.
  maxWorkers: '100%',
  testTimeout: 120_000,
};
