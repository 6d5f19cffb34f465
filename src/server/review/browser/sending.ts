import type { Status } from '../protocol.ts';
import { call } from './api.ts';
import { discard, listComments, writtenComments } from './comments.ts';
import { byId, toast } from './dom.ts';
import { pageData, refresh } from './view.ts';

const note = byId<HTMLTextAreaElement>('note');
const dialog = byId<HTMLDialogElement>('send');

export function openSending(): void {
  if (pageData()?.comparison) return;
  listComments();
  dialog.showModal();
}

export async function send(): Promise<void> {
  const comments = writtenComments();
  dialog.close();
  await call('comments', { comments, note: note.value });
  sessionStorage.setItem('sent', JSON.stringify(comments));
  byId('working').hidden = false;
}

/** Catches up with the plan, whoever moved it. Comments are dropped only once the model has dealt with them. */
export async function catchUp(): Promise<void> {
  const sent = sessionStorage.getItem('sent');
  const { stamp, running, failure } = await call<Status>('status');
  if (sent && !running) {
    sessionStorage.removeItem('sent');
    if (!failure) {
      discard(JSON.parse(sent));
      note.value = '';
    }
  }
  if (stamp !== pageData()?.stamp) await refresh();
  byId('working').hidden = !running;
  if (sent && !running)
    toast(failure ? `${failure} Your comments are kept.` : 'The model has answered.', Boolean(failure));
}
