add_library(saekin_protocol STATIC
  binary/frame.cpp
  binary/request.cpp
  buffer.cpp)
group_by_folder(saekin_protocol)
