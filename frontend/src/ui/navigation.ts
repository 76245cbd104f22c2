import { useEffect } from "preact/hooks";

export function jobAddress(id: string, tab?: string): string {
  return `/jobs/${id}${tab ? `#${tab}` : ""}`;
}

export function batchAddress(id: string): string {
  return `/batches/${id}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · homolog`;
  }, [title]);
}
