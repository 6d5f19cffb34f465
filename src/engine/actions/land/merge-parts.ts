// Merges three trees of parts. Each function gives `undefined` for a conflict.
import { groupBy } from '../../../config/collections.ts';
import { align } from './align.ts';
import { descendants, INDENT, isComment, type Part, withChildren } from './parts.ts';

type Parts = readonly Part[];

/** Lists whose items need commas, even where no version has two items to show that. */
const COMMA_LIST =
  /(argument|parameter)(s|_list)$|^(list|array|object|dictionary|named_imports|export_clause|array_expression)$/;
/** These belong to the part that follows them. */
const PREFIX = /attribute_item|decorator|annotation|comment/;
const STATEMENT = /statement|definition|declaration|block|_item$/;

export function mergeParts(base: Part, ours: Part, theirs: Part): Part | undefined {
  const spacing = { lead: pick(base.lead, ours.lead, theirs.lead), comma: pick(base.comma, ours.comma, theirs.comma) };
  const merged = mergeContents(base, ours, theirs);
  return merged && { ...merged, ...spacing };
}

function pick<T>(base: T, ours: T, theirs: T): T {
  return ours === base ? theirs : ours;
}

function mergeContents(base: Part, ours: Part, theirs: Part): Part | undefined {
  if (isUntouched(base, ours)) return theirs;
  if (isUntouched(base, theirs) || ours.key === theirs.key) return ours;
  if (ours.key === base.key && theirs.children.length === 0) return theirs;
  if (wraps([ours], base) || wraps([theirs], base)) return mergeStretch([base], [ours], [theirs])?.[0];
  if ([base, ours, theirs].some(({ children }) => children.length === 0)) return undefined;
  const children = mergeLists(base.type, base.children, ours.children, theirs.children);
  return children && withChildren(ours, children);
}

/** Whether a side has put a part of the base inside something new. */
function wraps(side: Parts, base: Part): boolean {
  return side.some(({ children }) => descendants(children).some(({ key }) => key === base.key));
}

function isUntouched(base: Part, side: Part): boolean {
  const isSame = (child: Part, at: number): boolean => {
    const other = side.children[at];
    return other !== undefined && child.lead === other.lead && child.comma === other.comma && isUntouched(child, other);
  };
  return base.key === side.key && base.children.every(isSame);
}

function mergeLists(type: string, base: Parts, ours: Parts, theirs: Parts): Part[] | undefined {
  const [a, b] = [align(base, ours), align(base, theirs)];
  const versions = [base, ours, theirs];
  const hasCommas = COMMA_LIST.test(type) || versions.some((parts) => parts.some(({ comma }) => comma));
  const merged: Part[] = [];
  for (let at = 0; ; ) {
    merged.push(...bothAdditions(a.added[at] ?? [], b.added[at] ?? [], hasCommas));
    const old = base[at];
    if (!old) break;
    // Parts that one side has replaced together are merged together.
    let end = at + 1;
    while (end < base.length && [a, b].some(({ isKept }) => !isKept[end - 1] && !isKept[end])) end++;
    const [mine = [], yours = []] = [a, b].map(({ added, kept }) =>
      base.slice(at, end).flatMap((_, step) => [...((step > 0 && added[at + step]) || []), ...(kept[at + step] ?? [])]),
    );
    const isPaired = a.isKept[at] && b.isKept[at];
    const one = isPaired && mine[0] && yours[0] && mergeParts(old, mine[0], yours[0]);
    const parts = isPaired ? one && [one] : mergeStretch(base.slice(at, end), mine, yours);
    if (!parts) return undefined;
    merged.push(...parts);
    at = end;
  }
  const distinct = withoutTwins(merged, [ours, theirs]);
  return distinct && punctuate(distinct, versions, hasCommas);
}

const sameKeys = (a: Parts, b: Parts): boolean => a.length === b.length && a.every(({ key }, at) => key === b[at]?.key);

/** Whether `whole` has all of `some`, in their order. */
function includes(whole: Parts, some: Parts): boolean {
  return whole.reduce((found, { key }) => found + Number(key === some[found]?.key), 0) === some.length;
}

/** Two equal items of a list are one item, but two equal statements may both be meant. */
function bothAdditions(ours: Parts, theirs: Parts, hasCommas: boolean): Parts {
  const leadsOn = (parts: Parts): boolean => PREFIX.test(parts.at(-1)?.type ?? '');
  if (leadsOn(ours) !== leadsOn(theirs)) return leadsOn(ours) ? [...theirs, ...ours] : [...ours, ...theirs];
  if (includes(ours, theirs)) return ours;
  if (includes(theirs, ours)) return theirs;
  const isDuplicate = (part: Part): boolean => part.isNamed && !PREFIX.test(part.type) && includes(ours, [part]);
  return [...ours, ...theirs.filter((part) => !hasCommas || !isDuplicate(part))];
}

/** A stretch that one side, at least, has replaced. */
function mergeStretch(base: Parts, ours: Parts, theirs: Parts): Parts | undefined {
  if (sameKeys(base, ours)) return theirs;
  if (sameKeys(base, theirs) || sameKeys(ours, theirs)) return ours;
  if (includes(base, ours) && includes(base, theirs)) return ours.filter((part) => includes(theirs, [part]));
  // One side's `f(x)` and the other's `g(x)` are two changes to one value. Neither meant `f(g(x))`.
  const isValue = ({ isNamed, type }: Part): boolean => isNamed && !STATEMENT.test(type);
  if (base.some((part) => isValue(part) && wraps(ours, part) && wraps(theirs, part))) return undefined;
  return (
    mergeInside(base, ours, (type, inner) => mergeLists(type, base, inner, theirs)) ??
    mergeInside(base, theirs, (type, inner) => mergeLists(type, base, ours, inner))
  );
}

/** Where a side has put the base's parts inside something new, such as an `if` or a call, the merge is done in there. */
function mergeInside(
  base: Parts,
  side: Parts,
  merge: (type: string, inner: Parts) => Part[] | undefined,
): Parts | undefined {
  const keys = new Set(base.flatMap(({ key, isNamed }) => (isNamed ? key : [])));
  const [best, rival] = descendants(side)
    .filter(({ children }) => children.some(({ key }) => keys.has(key)))
    .map((part) => ({ part, kept: align(base, part.children).isKept.filter(Boolean).length }))
    .sort((a, b) => b.kept - a.kept);
  const holder = best?.kept === rival?.kept ? undefined : best?.part;
  const children = holder && merge(holder.type, holder.children);
  const replace = (part: Part): Part =>
    part.children.length === 0 ? part : withChildren(part, (part === holder && children) || part.children.map(replace));
  return children && side.map(replace);
}

/**
 * Both sides may have added a definition, a key or an import in different places. Of two equal ones, one is kept. Two that
 * only share a name conflict, since the later would silently replace the earlier.
 */
function withoutTwins(merged: Parts, sides: readonly Parts[]): Parts | undefined {
  const namedIn = (parts: Parts): Map<string | undefined, Part[]> => groupBy(parts, ({ name }) => name);
  const known = sides.map(namedIn);
  const twins = new Set<Part>();
  for (const [name, [first, ...later]] of namedIn(merged)) {
    if (!name || known.some((groups) => (groups.get(name)?.length ?? 0) > later.length)) continue;
    if (later.length > 1 || later.some(({ key }) => key !== first?.key)) return undefined;
    for (const part of later) twins.add(part);
  }
  return merged.filter((part) => !twins.has(part));
}

/** Gives a comma and space to parts that were last or first in their own version, and no longer are. */
function punctuate(merged: Parts, versions: readonly Parts[], hasCommas: boolean): Part[] {
  const isItem = (part: Part): boolean => part.isNamed && !isComment(part);
  const followers = versions.flatMap((parts) => parts.filter((part, at) => part.isNamed && parts[at - 1]?.isNamed));
  const usualLead = followers[0]?.lead ?? (hasCommas ? ' ' : `\n${INDENT}`);
  return merged.map((part, at) => {
    let next = at + 1;
    while (merged[next] && isComment(merged[next] as Part)) next++;
    const needsComma = hasCommas && isItem(part) && merged[next]?.isNamed;
    const needsLead =
      part.lead === undefined || (part.lead === '' && hasCommas && part.isNamed && merged[at - 1]?.isNamed);
    return { ...part, comma: needsComma ? ',' : part.comma, lead: at > 0 && needsLead ? usualLead : part.lead };
  });
}
