import type { AnchorHTMLAttributes } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export function navigate(address: string, replace = false): void {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function jobAddress(id: string, tab?: string): string {
  return `/jobs/${id}${tab ? `#${tab}` : ""}`;
}

export function batchAddress(id: string): string {
  return `/batches/${id}`;
}

export function usePath(): string {
  const [path, setPath] = useState(location.pathname);
  useLayoutEffect(() => {
    const update = () => setPath(location.pathname);
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return path;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · homolog`;
  }, [title]);
}

type LinkProps = Pick<AnchorHTMLAttributes, "children" | "class" | "aria-current"> & { href: string };

/** Changes the page without loading it again, unless the user asks for a new tab. */
export function Link(props: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  }
  return <a {...props} href={props.href} onClick={follow} />;
}
