// Pages are told apart by the query, which leaves the fragment to a report's own links.
import type { ComponentProps } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { withQuery } from './api.js';

export const ASK_PAGE = '/?ask';
export const runPage = (run: string, view?: 'steps' | 'report') => withQuery('/', { run, view });

export function navigate(href: string): void {
  if (href !== location.pathname + location.search) history.pushState(null, '', href);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

export function useLocation(): URLSearchParams {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const update = () => setSearch(location.search);
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return new URLSearchParams(search);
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
