// A Jupyter notebook is read, searched and edited as this text, and stays valid JSON:
//
//     <cell 1 code>
//     print(1)
//     <output>
//     1

import { stripVTControlCharacters } from 'node:util';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { isObject, type JsonObject } from '../../../config/jsonc.ts';
import { sha256 } from '../../../config/paths.ts';
import { PlankError, parseJson } from '../../../errors.ts';
import { replaceText } from '../../../vfs/edit/replace.ts';

const HEADING = /^<cell(?: (\d+))? (code|markdown|raw)>$/;
const OUTPUT = '<output>';
const MOST_OUTPUT_CHARACTERS = 2000;
const EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';

interface Notebook {
  cells: JsonObject[];
  nbformat_minor?: number;
}

interface WrittenCell {
  /** Its number in the text that was read. */
  number?: number;
  type: string;
  source: string;
}

export function isNotebook(path: string): boolean {
  return path.toLowerCase().endsWith('.ipynb');
}

/** A file's text as the model is shown it: as cells if it is a notebook, and otherwise as it is. */
export function asShown(path: string, text: string): string {
  const notebook = isNotebook(path) ? parse(text) : undefined;
  return notebook ? render(notebook, true) : text;
}

/** A notebook after an edit of its cells, or failing that of its JSON. `undefined` if the text is no notebook. */
export function editNotebook(json: string, old: string, replacement: string, all: boolean): string | undefined {
  const notebook = parse(json);
  if (!notebook) return undefined;
  // What a cell printed often repeats its source, so the outputs count only when `old` holds some.
  const cells = render(notebook, old.includes(OUTPUT));
  if (cells.includes(old) || !json.includes(old) || old === '') {
    const isInOutput = !cells.includes(old) && render(notebook, true).includes(old);
    if (isInOutput) throw new PlankError('failed', "That is a cell's output, which cannot be edited.");
    return withCells(json, replaceText(cells, old, replacement, all).text);
  }
  return valid(replaceText(json, old, replacement, all).text);
}

/** What `write` puts in a notebook's file, given cells or JSON. `json` is what the file holds now. */
export function writeNotebook(json: string | undefined, content: string): string {
  if (!HEADING.test(content.trimStart().split('\n', 1)[0] ?? '')) return valid(content);
  return withCells(json !== undefined && parse(json) ? json : EMPTY, content.trimStart());
}

function valid(json: string): string {
  if (parse(json)) return json;
  throw new PlankError('failed', 'That would not be a valid notebook.', {
    next: 'Write it as cells, each after a line such as <cell code> or <cell markdown>.',
  });
}

function parse(json: string): Notebook | undefined {
  const notebook = parseJson<Notebook>(json);
  return Array.isArray(notebook?.cells) && notebook.cells.every(isObject) ? notebook : undefined;
}

function joined(lines: unknown): string {
  return [lines ?? []].flat().join('').replaceAll('\r\n', '\n');
}

/** A line that would pass for a marker gets a backslash, and so does one that would pass for such a line. */
function escaped(text: string): string {
  return text.replace(/^(?=\\*<(cell( \d+)? \w+|output)>$)/gm, '\\');
}

function render({ cells }: Notebook, withOutputs: boolean): string {
  const shown = cells.map(({ cell_type: type, source, outputs }, at) => {
    const printed = withOutputs && Array.isArray(outputs) ? outputs.filter(isObject).map(outputText).join('\n') : '';
    return `<cell ${at + 1} ${type}>\n${escaped(joined(source))}\n${printed && `${OUTPUT}\n${escaped(printed)}\n`}`;
  });
  return shown.join('');
}

function outputText({ text, data, ename, evalue }: JsonObject): string {
  const forms = isObject(data) ? data : {};
  const plain = ename ? `${ename}: ${evalue}` : joined(text ?? forms['text/plain']);
  const others = Object.keys(forms).filter((form) => form.startsWith('image/') || !plain);
  const all = stripVTControlCharacters(plain)
    .replace(/^.*\r(?=.)/gm, '')
    .trimEnd();
  const cut =
    all.length > MOST_OUTPUT_CHARACTERS ? `${all.slice(0, MOST_OUTPUT_CHARACTERS)}\n[The rest is left out.]` : all;
  return [cut, ...others.map((form) => `[${form}]`)].filter(Boolean).join('\n');
}

function cellsIn(text: string): WrittenCell[] {
  const cells: (WrittenCell & { lines: string[] })[] = [];
  let isOutput = false;
  for (const line of text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []) {
    const [, number, type] = HEADING.exec(line) ?? [];
    isOutput = !type && (isOutput || line === OUTPUT);
    if (type) cells.push({ number: number ? Number(number) : undefined, type, source: '', lines: [] });
    else if (cells.length === 0)
      throw new PlankError('failed', 'A notebook must start with a line such as <cell code>.');
    else if (!isOutput) cells.at(-1)?.lines.push(line.replace(/^\\(?=\\*<(cell( \d+)? \w+|output)>$)/, ''));
  }
  return cells.map(({ lines, ...cell }) => ({ ...cell, source: lines.join('\n') }));
}

/** The notebook with these cells. One that is unchanged keeps its very bytes, and changed code loses its outputs. */
function withCells(json: string, text: string): string {
  const { cells: before, nbformat_minor: minor = 0 } = JSON.parse(json) as Notebook;
  const tree = parseTree(json);
  const { offset = 0, length = 0, children = [] } = (tree && findNodeAtLocation(tree, ['cells'])) ?? {};
  const [, newline = '', indent = ''] = /^\s*\{(\r?\n)([ \t]*)/.exec(json) ?? [];
  const inList = newline + indent + indent;

  const written = cellsIn(text);
  const unclaimed = new Set(before.keys());
  const claim = (at: number | undefined): number | undefined =>
    at !== undefined && unclaimed.delete(at) ? at : undefined;
  const isSame = (at: number, { type, source }: WrittenCell): boolean =>
    before[at]?.cell_type === type && joined(before[at].source) === source;
  // Numbers go out of date as cells are added, so a cell is first looked for by what it holds.
  const unchanged = written.map((cell) =>
    claim([(cell.number ?? 0) - 1, ...unclaimed].find((at) => unclaimed.has(at) && isSame(at, cell))),
  );
  const cells = written.map((cell, place) => {
    const node = children[unchanged[place] ?? -1];
    if (node) return json.slice(node.offset, node.offset + node.length);
    const old = before[claim((cell.number ?? 0) - 1) ?? -1];
    const id = minor >= 5 ? sha256(`${json.length} ${place} ${cell.source}`).slice(0, 8) : undefined;
    return JSON.stringify(changedCell(old ?? { id }, cell), null, indent).replaceAll('\n', inList);
  });
  const list = cells.length > 0 ? `[${inList}${cells.join(`,${inList}`)}${newline}${indent}]` : '[]';
  return json.slice(0, offset) + list + json.slice(offset + length);
}

/** With its keys in the order that Jupyter writes them. */
function changedCell({ attachments, id, metadata = {} }: JsonObject, { type, source }: WrittenCell): JsonObject {
  const lines = source.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return type === 'code'
    ? { cell_type: type, execution_count: null, id, metadata, outputs: [], source: lines }
    : { attachments, cell_type: type, id, metadata, source: lines };
}
