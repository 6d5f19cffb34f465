// Cookies, because each run has another port, and they alone are shared between ports.
type Name = 'theme' | 'layout';
const YEAR_SECS = 365 * 24 * 3600;

export function preference(name: Name): string | undefined {
  return document.cookie.match(`(?:^|; )plank-${name}=(\\w+)`)?.[1];
}

export function prefer(name: Name, value: string): void {
  // biome-ignore lint/suspicious/noDocumentCookie: not every browser has the Cookie Store API
  document.cookie = `plank-${name}=${value}; path=/; max-age=${YEAR_SECS}; samesite=strict`;
}
