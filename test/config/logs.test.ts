import * as fs from 'node:fs';
import { logError } from '../../src/config/logs.ts';
import { useFiles } from '../support/home.ts';

test('an entry holds the causes, and no key or control character', () => {
  const files = useFiles({}, { SOME_API_KEY: 'sk-dummy-123456' });
  logError('tell', new Error('outer \x1b[2J', { cause: new Error('bad key sk-dummy-123456') }));
  expect(files.read('~/errors.log')).toMatch(
    /tell\n {2}Error: outer \ufffd\[2J.*Caused by: Error: bad key plank-redacted-\w{8}/s,
  );
  expect(fs.statSync(files.path('~/errors.log')).mode & 0o777).toBe(0o600);
});

test('the log is bounded, and keeps the latest entry', () => {
  const files = useFiles();
  for (let count = 1; count <= 100; count++) logError(`number ${count}`, 'x'.repeat(50_000));
  expect(fs.readdirSync(files.home).sort()).toEqual(['errors.log', 'errors.log.1']);
  for (const name of fs.readdirSync(files.home)) expect(files.read(`~/${name}`).length).toBeLessThanOrEqual(2 ** 20);
  expect(files.read('~/errors.log')).toContain('number 100');
});

test('a log that cannot be written is not an error', () => {
  const files = useFiles({ '~/errors.log/in-the-way': '' });
  expect(() => logError('tell', 'text')).not.toThrow();
  expect(fs.statSync(files.path('~/errors.log')).isDirectory()).toBe(true);
});
