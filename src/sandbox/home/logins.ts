// A provider may take a refresh token back once it has been used. So when an agent renews its login in the sandbox, the
// user's own file must get the new tokens, or they are signed out. Nothing else ever crosses: a login file can also
// name a command that prints a key.

import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../config/jsonc.ts';
import { saveFile } from '../../config/save.ts';
import { decodeUserText } from '../../config/text.ts';
import { type Notice, readUserFile } from '../../config/user-file.ts';
import { describeError, parseJson } from '../../errors.ts';
import { FILE } from '../../vfs/changeset.ts';
import type { Tree } from '../sync/tree.ts';

const LOOK_EVERY_MS = 200;
const MOST_BYTES = 1024 * 1024;
const RENEWED_KEY = /^((access|refresh|id)(_?token)?|(refresh_?token_?)?expir[a-z_]*|last_refresh|account_?id)$/i;
const TOKEN = /^\w[\w.~+/=:;,-]*$/;

/** A login file of the user's, and its path in the tree that shows the agent's version. */
export type Login = readonly [real: string, shown: string];

/** Copies renewals both ways as they happen, so that none is lost with Plank. Gives the function that looks once more, and ends. */
export function keepLogins(tree: Tree, logins: readonly Login[], notice: Notice = () => {}): () => void {
  const lookers = logins.map(([real, shown]) => {
    const readShown = (): string | undefined => {
      const stat = tree.stat(shown);
      const version = stat?.isFile() && stat.size <= MOST_BYTES ? tree.read(shown) : undefined;
      return version?.mode === FILE ? decodeUserText(version.bytes) : undefined;
    };
    let [seen, users] = [readShown(), readUserFile(real).value];
    return (): void => {
      const [text, now] = [readShown(), readUserFile(real).value];
      if (text === seen && now === users) return;
      const [agents, current] = [parse(text), parse(now)];
      if (text === seen) {
        // The same agent has renewed it elsewhere, so the tokens that this one has are spent.
        if (!current || now === undefined) return;
        tree.write(shown, { bytes: Buffer.from(now), mode: FILE, permissions: 0o600, mtimeMs: Date.now() }, true);
        [seen, users] = [now, now];
      } else if (agents) {
        const isOurs = now === users;
        seen = text;
        const next = current && renewed(current, agents);
        if (!next) {
          if (Object.keys(agents).length > 0)
            notice(`A first sign-in lasts in this project's sandbox alone, so ${real} was not written.`);
        } else if (isDeepStrictEqual(next, current)) users = now;
        else if (!isOurs) notice(`${real} changed while the agent ran, so it did not get the agent's tokens.`);
        else {
          const saved = `${JSON.stringify(next, null, 2)}\n`;
          saveFile(real, saved, 0o600);
          users = saved;
        }
      }
    };
  });
  const look = (): void => {
    for (const looker of lookers) {
      try {
        looker();
      } catch (error) {
        notice(`A renewed login could not be saved. ${describeError(error)}`);
      }
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    look();
  };
}

/** A file that is being written is not JSON yet. */
function parse(text = ''): JsonObject | undefined {
  const value = parseJson(text);
  return isObject(value) ? value : undefined;
}

/** The user's login with the agent's tokens and times in place of its own. It gains no key. */
function renewed(users: JsonObject, agents: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(users).map(([key, value]) => {
      const theirs = agents[key];
      if (isObject(value)) return [key, isObject(theirs) ? renewed(value, theirs) : value];
      const isToken = typeof theirs === 'number' || (typeof theirs === 'string' && TOKEN.test(theirs));
      return [key, RENEWED_KEY.test(key) && isToken ? theirs : value];
    }),
  );
}
