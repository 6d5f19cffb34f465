import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  setupFiles: ['<rootDir>/test/support/setup.js'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // Tests spend much of their time waiting for other processes.
  maxWorkers: Math.min(8, availableParallelism() + 1),
  // Starting a process costs more the larger its parent has grown.
  workerIdleMemoryLimit: '150MB',
  testTimeout: 120_000,
};
