/** Lays the graph out away from the page's thread: it takes seconds for a thousand photos. */
import { type Edge, layOut } from "./layout";

self.onmessage = ({ data }: MessageEvent<Edge[]>) => self.postMessage(layOut(data));
