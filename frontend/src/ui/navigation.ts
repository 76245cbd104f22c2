import { useEffect } from "preact/hooks";

export function jobAddress(id: string, tab?: string): string {
  return `/jobs/${id}${tab ? `#${tab}` : ""}`;
}

export function batchAddress(id: string): string {
  return `/batches/${id}`;
}

export function atlasAddress(id: string): string {
  return `/atlases/${id}`;
}

export function specimenAddress(atlas: string, row: number): string {
  return `${atlasAddress(atlas)}/rows/${row}`;
}

export function photoSetAddress(id: string): string {
  return `/photo-sets/${id}`;
}

export function pairAddress(photoSet: string, source: number, target: number): string {
  return `${photoSetAddress(photoSet)}/pairs/${source}/${target}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · homolog`;
  }, [title]);
}
