import { render } from "preact";
import "./ui/base.css";
import { App } from "./shell/App";

render(<App />, document.body);
