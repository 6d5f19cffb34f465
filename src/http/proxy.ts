import { environment, isLoopback } from '../config/environment.ts';

/** The address of the proxy that the user's variables name for a host. This machine is always reached directly. */
export function proxyFor(host: string, port: number, isSecure: boolean): string | undefined {
  const read = (name: string): string => environment()[name] ?? environment()[name.toUpperCase()] ?? '';
  const address = (isSecure && read('https_proxy')) || read('http_proxy');
  // As in curl, a name also stands for its subdomains.
  const isExempt = (entry: string): boolean => {
    const name = entry.toLowerCase().replace(/^\*?\./, '');
    return name === '*' || [host, `${host}:${port}`].some((own) => own === name || own.endsWith(`.${name}`));
  };
  const exemptions = read('no_proxy').match(/[^\s,]+/g) ?? [];
  if (!address || isLoopback(host) || host === '0.0.0.0' || exemptions.some(isExempt)) return undefined;
  return address.includes('://') ? address : `http://${address}`;
}
