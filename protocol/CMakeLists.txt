add_library(saekin_protocol STATIC
  binary/frame.cpp
  binary/request.cpp
  buffer.cpp)
