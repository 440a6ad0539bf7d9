# Writes every .wgsl file under FOLDER into the C++ file OUTPUT.

file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.wgsl)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND rows "  if (name == \"${name}\") return R\"wgsl(${text})wgsl\";\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"backend/gpu/shader/kernel_sources.h\"

std::optional<std::string_view> weft::gpu::kernel_source(std::string_view name) {
${rows}  return std::nullopt;
}
")
