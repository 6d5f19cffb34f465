// The package's own declarations would bring the browser's globals into the whole program.
declare module 'highlight.js/lib/core.js' {
  const hljs: {
    registerLanguage(name: string, grammar: unknown): void;
    getLanguage(name: string): object | undefined;
    highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
  };
  export default hljs;
}

declare module 'highlight.js/lib/languages/*' {
  const grammar: unknown;
  export default grammar;
}
