<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.graphloupe.Graphloupe</id>
  <name>Graphloupe</name>
  <summary>Debug neural-network graphs</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Graphloupe opens ONNX, PyTorch, MindSpore and torch-MLIR graphs, from model files and from pasted dumps. It
      draws them, steps through them on the CPU and shows every tensor on the way.
    </p>
    <ul>
      <li>Stop at the first node that makes a NaN</li>
      <li>Edit nodes and weights, and save the model</li>
      <li>Find the first node at which two models disagree</li>
    </ul>
  </description>
  <launchable type="desktop-id">graphloupe.desktop</launchable>
  <provides>
    <binary>graphloupe</binary>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>application/x-mindir</mediatype>
    <mediatype>text/x-mlir</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
