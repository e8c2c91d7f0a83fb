// Signing in and out.

/** @import {Status} from './types.js' */
import { Refusal, token } from './api.js';
import { button, form, h } from './dom.js';
import { empty } from './parts.js';
import { goTo } from './route.js';

/** A token that only may not see something is kept. @param {unknown} error @returns {error is Refusal} */
export function needsSignIn(error) {
  return error instanceof Refusal && error.status === 401;
}

/** @param {Refusal} refusal */
export function signInForm(refusal) {
  const refused = token.get() !== null;
  token.forget();
  const input = h('input', { id: 'token', type: 'password', 'aria-label': 'Token', required: true, size: 36, autofocus: true,
    pattern: '\\s*[!-~]+\\s*', title: 'A token has only ASCII letters, digits and punctuation' });
  const signIn = () => {
    token.set(input.value.trim());
    goTo(location.hash);
  };
  return h('div', { class: 'card' }, empty('This ledger needs a token', 'It is kept in this tab only, until you sign out or close it.',
    refused && h('p', { class: 'failure', role: 'alert' }, `That token was refused: ${refusal.message}`),
    form({ class: 'joined' }, signIn, input, h('button', {}, 'Sign in'))));
}

/** Loads the console anew, so that nothing of the ledger stays in the tab even if the server does not answer. */
export function signOut() {
  token.forget();
  location.reload();
}

/** @param {Status | undefined} status */
export function signedIn(status) {
  const { name, role, clusters, teams } = status?.token ?? {};
  const scope = [`Role ${role}`, clusters && `clusters ${clusters.join(', ')}`, teams && `teams ${teams.join(', ')}`].filter(Boolean).join('; ');
  return token.get() !== null &&
    h('span', { class: 'actions' }, name && h('bdi', { title: scope }, name), button('Sign out', signOut, { id: 'sign-out' }));
}
