import { readFileSync } from 'node:fs';
import { installedFile } from '../../config/paths.ts';
import type { Reply, Routes } from './server.ts';

/**
 * The routes of a page: `html` at `/`, and what the build made of `browser/NAME.page.ts` and the styles that it imports,
 * as `page.js` and `page.css`. Inline scripts and styles do not run.
 */
export function pageRoutes(name: string, html: string): Routes {
  const built = (extension: string, type: string): Reply => ({
    type,
    body: readFileSync(installedFile(`dist/pages/${name}.${extension}`)),
  });
  return {
    'GET /': () => ({ type: 'text/html', body: html }),
    'GET /page.js': () => built('js', 'text/javascript'),
    'GET /page.css': () => built('css', 'text/css'),
  };
}
