import { render } from "preact";
import "./ui/base.css";
import { ExportTray } from "./panels/export/ExportTray";
import { OfflinePage } from "./panels/export/OfflinePage";
import { App } from "./shell/App";
import { isEmbedded } from "./source/embeddedSource";

render(
  <>
    {isEmbedded ? <OfflinePage /> : <App />}
    <ExportTray />
  </>,
  document.body,
);
