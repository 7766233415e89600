// Building blocks of the pages. All text goes in as text nodes, so nothing that a user wrote can become markup.

import { t } from './language.js';

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name.slice('on'.length), value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? '' : value);
  }
  return fill(node, ...children);
}

export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) => build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// fill replaces a node's children. It flattens lists, and leaves out what is empty.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const button = (label, onclick, attributes = {}) => el('button', { type: 'button', onclick, ...attributes }, label);

export const field = (label, control) => el('label', { class: 'field' }, el('span', {}, label), control);

export const input = (name, attributes = {}) => el('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });

export function select(name, options, chosen, attributes = {}) {
  return el('select', { name, ...attributes }, options.map(([value, label]) => el('option', { value, selected: value === chosen }, label)));
}

export function form(submit, attributes, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el('form', { onsubmit, ...attributes }, children);
}

export function table(titles, rows) {
  return el('div', { class: 'scrolls', tabindex: 0 }, el('table', {},
    el('thead', {}, el('tr', {}, titles.map((title) => el('th', { scope: 'col' }, title)))),
    el('tbody', {}, rows.map((cells) => el('tr', {}, cells.map((cell) => el('td', {}, cell)))))));
}

export const chips = (words = []) => words.map((word) => el('span', { class: 'chip' }, word));

export const note = (...text) => el('p', { class: 'note' }, text);

export const warning = (text) => el('p', { class: 'warning' }, text);

export const loading = () => el('p', { class: 'note loading', role: 'status' }, t('Loading…'));

export const failure = (error, retry) => el('div', { class: 'failure', role: 'alert' }, el('span', {}, error.message), retry && button(t('Try again'), retry));

// region is a node that shows the outcome of the last work given to it: first that it is under way, and then its content or its error.
export function region(lifetime, attributes = {}) {
  const node = el('div', attributes);
  let current;
  node.stop = () => current?.abort();
  node.load = async (work) => {
    node.stop();
    current = new AbortController();
    const signal = AbortSignal.any([lifetime, current.signal]);
    fill(node, loading());
    try {
      const content = await work(signal);
      if (!signal.aborted) fill(node, content);
    } catch (error) {
      if (!signal.aborted) fill(node, failure(error, () => node.load(work)));
    }
  };
  return node;
}

// command shows a line for a shell. Only secure pages have a clipboard, so others select the line instead.
export function command(line) {
  const code = el('code', { tabindex: 0 }, line);
  const copy = button(t('Copy'), async () => {
    getSelection().selectAllChildren(code);
    copy.textContent = await navigator.clipboard?.writeText(line).then(() => t('Copied'), () => null) ?? t('Selected');
  });
  return el('div', { class: 'command' }, code, copy);
}
