import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { makeDirectory } from '../files.ts';

/** Runs as every Python starts, and then lets the `sitecustomize` that it hides run too. */
const REDIRECT = `import os, sys
from importlib.util import spec_from_file_location

PROJECT, MIRROR = os.environ["PLANK_PROJECT_PATH"] + os.sep, os.environ["PLANK_MIRROR_PATH"] + os.sep

def moved(path):
    if not isinstance(path, str) or not os.path.isabs(path): return path
    real = os.path.realpath(path) + os.sep
    return os.path.normpath(MIRROR + real[len(PROJECT):]) if real.startswith(PROJECT) else path

class Mirror:
    @staticmethod
    def find_spec(name, path=None, target=None):
        for finder in sys.meta_path:
            spec = finder is not Mirror and hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if not spec: continue
            inside = spec.submodule_search_locations
            if spec.has_location and moved(spec.origin) != spec.origin:
                return spec_from_file_location(name, moved(spec.origin), submodule_search_locations=inside and [moved(p) for p in inside])
            if inside and any(moved(p) != p for p in inside): spec.submodule_search_locations = [moved(p) for p in inside]
            return spec

here = os.path.dirname(__file__)
sys.path[:] = [moved(path) for path in sys.path if path != here]
sys.meta_path.insert(0, Mirror)
own = sys.modules.pop("sitecustomize")
try: import sitecustomize
except ImportError: sys.modules["sitecustomize"] = own
`;

/**
 * An editable install names the project by its absolute path. Where the mirror lies at another, a check would judge
 * the project's code and not the workspace's. Gives the variables that send Python's imports to the mirror.
 */
export function redirectPython(
  project: string,
  mirror: string,
  dir: string,
  pythonPath?: string,
): Record<string, string> {
  const own = makeDirectory(join(dir, 'python'));
  writeFileSync(join(own, 'sitecustomize.py'), REDIRECT);
  return {
    PYTHONPATH: [own, pythonPath].filter(Boolean).join(delimiter),
    PLANK_PROJECT_PATH: project,
    PLANK_MIRROR_PATH: mirror,
  };
}
