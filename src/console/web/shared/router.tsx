// Whatever is on screen is in the query, which leaves the fragment to a report's own links.
import type { ComponentProps } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Query, withQuery } from './api.js';

export const ASK_PAGE = '/?ask';
export const SURVEY_PAGE = '/?survey';
export const runPage = (run: string, view?: 'steps' | 'report') => withQuery('/', { run, view });

/** The list of runs stands beside every page, so these go along to the next. */
const LIST_PARAMETERS = ['search', 'status', 'tag', 'limit'];

/** This address with some parameters changed. `undefined` removes one. */
export function addressWith(change: Query, search = location.search): string {
  const query = new URLSearchParams(search);
  const kept = [...query.keys()].map((name) => [name, query.getAll(name).map((value) => value || '1')]);
  return withQuery('/', { ...Object.fromEntries(kept), ...change });
}

function go(address: string, how: 'pushState' | 'replaceState'): void {
  if (address !== location.pathname + location.search) history[how](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Goes to another page or view, which Back undoes. */
export function navigate(href: string): void {
  const query = new URLSearchParams(location.search);
  const list = Object.fromEntries(LIST_PARAMETERS.map((name) => [name, query.getAll(name)]));
  go(addressWith(list, new URL(href, location.href).search), 'pushState');
  scrollTo(0, 0);
}

/** Notes a change within the page, such as a filter or an open dialog. It adds nothing to the browser's history. */
export const changeAddress = (change: Query) => go(addressWith(change), 'replaceState');

export function useLocation(): URLSearchParams {
  const [, redraw] = useState(location.search);
  useEffect(() => {
    const update = () => redraw(location.search);
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return new URLSearchParams(location.search);
}

/** As `useState`, for a whole number that is kept in the address. */
export function useNumberInAddress(name: string): [number | undefined, (value: number | undefined) => void] {
  const text = useLocation().get(name) ?? '';
  return [/^\d+$/.test(text) ? Number(text) : undefined, (value) => changeAddress({ [name]: value })];
}

export const isPlainClick = ({ metaKey, ctrlKey, shiftKey, altKey }: MouseEvent) =>
  !(metaKey || ctrlKey || shiftKey || altKey);

type LinkProps = { href: string } & Pick<ComponentProps<'a'>, 'class' | 'children' | 'aria-current'>;

export function Link(props: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    navigate(props.href);
  };
  return <a {...props} href={props.href} onClick={follow} />;
}

/** The run whose call started this sub-agent or survey, as its id tells. */
export const parentOf = (id: string) => /^(.+)~\d+\.\d+$/.exec(id)?.[1];
