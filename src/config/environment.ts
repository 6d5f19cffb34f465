// The engine and all below it read the environment here, so that the library can give each project its own.
import { AsyncLocalStorage } from 'node:async_hooks';
import { homedir } from 'node:os';

export type Environment = Readonly<Record<string, string | undefined>>;

const given = new AsyncLocalStorage<Environment>();

export function environment(): Environment {
  return given.getStore() ?? process.env;
}

/** `work`, and all that it starts, sees these variables in place of the process's. */
export function withEnvironment<T>(variables: Environment, work: () => T): T {
  return given.run(variables, work);
}

export function userHome(): string {
  return environment().HOME || homedir();
}

/** Whether a host, as an address or a listener writes it, is this machine whatever DNS says. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
