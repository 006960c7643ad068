# Writes definitions.inc: the name and the text of each file in FOLDER, as C++ literals.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*.aten)
file(WRITE definitions.inc "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  file(APPEND definitions.inc "{\"${name}\", R\"aten(${text})aten\"},\n")
endforeach()
