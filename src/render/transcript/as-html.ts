import { isPrompt } from '../../store/format.ts';
import { type Blobs, type Changeset, sortedChanges } from '../../vfs/changeset.ts';
import { describeChanges } from '../../vfs/patch.ts';
import { findRenames } from '../../vfs/renames.ts';
import diffStyles from '../diff.css';
import { fileTitleHtml } from '../diff.ts';
import { fileHtml } from '../file-html.ts';
import { markdownHtml } from '../markdown.ts';
import { type Content, html, type Markup } from '../markup.ts';
import { joinRenames } from '../renames.ts';
import theme from '../theme.css';
import styles from './transcript.css';
import { type Beat, describePending, describeTranscript, imagesOf, narrate, type Transcript } from './transcript.ts';

/** A prompt of more characters than this is set as text, not as a headline. */
const HEADLINE = 160;
/** A list of more files than this starts folded. */
const LISTED = 20;

/** One page that needs nothing else. It holds no script, and its policy allows none. */
export async function* asHtml(transcript: Transcript): AsyncIterable<string> {
  const { project, plan, branch, outline, forks, pending, blobs } = transcript;
  const contents: Content[] = [];
  let parted: string[] = [];
  for (const line of outline) {
    parted = parted.concat(forks.get(line.parent) ?? []);
    if (isPrompt(line))
      contents.push(
        html`<li><a href="#${line.id}">${line.summary}</a>${parted.length > 0 && html`<small>Diverges from ${parted.splice(0).join(', ')} here</small>`}</li>`,
      );
  }
  yield html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${plan}${branch && `/${branch}`} · ${project}</title>
<style>${{ markup: theme + diffStyles + styles }}</style>
<header class="top">
  <span class="logo">plank</span>
  <h1><span>${project} /</span> ${plan}</h1>
  <p>${describeTranscript(transcript)}</p>
  <nav aria-label="Prompts"><ol>${contents}</ol></nav>
</header>
<main>
`.markup;
  for await (const turn of transcript.turns()) {
    const { id, number, record, changes, applied } = turn;
    const { fork, title, facts, beats, written } = narrate(transcript, turn);
    const asked = record.prompt?.text.trim() || record.summary;
    const heading =
      number === undefined
        ? html`<h2 class="event">${title}</h2>`
        : html`<h2 class="prompt ${asked.length > HEADLINE && 'long'}" data-number="${number}">${asked}</h2>`;
    const spans = facts.map((fact) => html`<span>${fact}</span>`);
    yield html`${fork && html`<p class="fork">${fork}</p>`}<article id="${id}" class="${record.kind}">${heading}`
      .markup;
    yield html`<p class="facts"><a href="#${id}"><code>${id.slice(0, 8)}</code></a>${spans}</p>`.markup;
    for (const beat of beats) yield html`${beatHtml(beat)}`.markup;
    if (applied?.size) yield (await listHtml(written, applied, blobs)).markup;
    for (const [path, change] of sortedChanges(joinRenames(changes, await findRenames(changes, blobs)))) {
      yield (await fileHtml(path, change, blobs)).markup;
    }
    yield '</article>\n';
  }
  const left = pending.size > 0 && (await listHtml('Pending files', pending, blobs));
  yield html`<article class="end"><h2 class="event">${describePending(pending)}</h2>${left}</article>\n`.markup;
  yield '</main>\n</html>\n';
}

function beatHtml(beat: Beat): Content {
  const images = imagesOf(beat).map(
    ({ mediaType, base64 }) =>
      html`<img src="data:${mediaType};base64,${base64}" alt="An image that the model was shown">`,
  );
  const folded = (label: Content, ...texts: (string | undefined)[]): Markup =>
    html`<details class="beat"><summary class="cut">${label}</summary>${texts.map((text) => !!text && html`<pre class="box" tabindex="0">\n${text}</pre>`)}</details>${images}`;
  switch (beat.kind) {
    case 'answer':
      return html`<div class="prose">${markdownHtml(beat.text)}</div>`;
    case 'reasoning':
      return folded('Thinking', beat.text);
    case 'steering':
      return html`<p class="steering"><b>The user added:</b> ${beat.text}</p>${images}`;
    case 'compaction':
      return html`<details class="compaction" open><summary>${beat.label}</summary><div class="prose">${markdownHtml(beat.text)}</div></details>`;
    case 'aside':
      return beat.text || images.length === 0 ? folded(beat.label, beat.text) : images;
    case 'call': {
      const failed = beat.result?.failed && html` <em>failed</em>`;
      return folded(html`<b>${beat.name}</b> <code>${beat.subject}</code>${failed}`, beat.input, beat.result?.content);
    }
  }
}

async function listHtml(title: string, changes: Changeset, blobs: Blobs): Promise<Markup> {
  const files = (await describeChanges(changes, blobs, false)).map(
    (file) => html`<li class="row">${fileTitleHtml(file)}</li>`,
  );
  return html`<details class="beat written" ${files.length <= LISTED && 'open'}><summary class="cut">${title}</summary><ul>${files}</ul></details>`;
}
